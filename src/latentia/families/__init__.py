"""How indicators are distributed inside a component, one kind a file."""
