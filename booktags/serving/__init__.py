"""How a request gets from the network to Django. Read the modules in this order:

1. `server` is `booktags serve`. It opens the port, and starts gunicorn and the job worker.
2. `gunicorn_config` has each of gunicorn's workers run uvicorn, which speaks HTTP.
3. `connections` drops clients that fall silent, and refuses addresses that are too long.
4. `asgi` is the application. It passes /events/ to `live`, and every other request to `handler`.
5. `handler` waits until `bodies` has the whole request, calls Django on one of the `threads`, and sends the response.

The event loop does all waiting on the network, so a slow client never holds a thread. `warming` runs at start-up.
"""
