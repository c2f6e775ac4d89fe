"""The variables on the page: editing them, what each can be used for, and their scales."""
