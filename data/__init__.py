"""The sample and the ticker lists that ship with portdep."""
