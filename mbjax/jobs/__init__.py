"""The loops behind the commands, which join the simulator, the data and the models."""
