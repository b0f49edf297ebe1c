"""Between gunicorn and Django. The event loop does all waiting on the network, and no thread ever waits for a client."""
