"""Run the tests in the QGIS environment. Arguments go to pytest."""

import os
import sys

from environments import ROOT, exec_command, get_environ

if __name__ == "__main__":
    variables = get_environ()
    os.chdir(ROOT)
    exec_command(["python", "-m", "pytest", *sys.argv[1:]], variables)
