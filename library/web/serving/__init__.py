"""Between gunicorn and Django. The event loop does all waiting on the network, and no thread waits for a client."""
