"""The Processing algorithms: one per module, in one package per toolbox group."""
