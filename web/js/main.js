// Starts the dashboard.
