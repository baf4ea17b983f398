"""Run qgis_process with this checkout's plugin enabled in an isolated profile."""

import sys

from environments import add_plugin_profile, exec_command, get_environ

if __name__ == "__main__":
    exec_command(["qgis_process", *sys.argv[1:]], add_plugin_profile(get_environ()))
