"""Results become tables, figures and prose, and those become documents."""
