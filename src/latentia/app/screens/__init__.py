"""What the page shows, step by step. Screens read the project and change nothing."""
