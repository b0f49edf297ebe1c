services:
  booktags:
    build: .
    init: true
    restart: unless-stopped
    stop_grace_period: 30s
    ports:
      - 127.0.0.1:8000:8000
    environment:
      BOOKTAGS_PUBLIC_URL: ${BOOKTAGS_PUBLIC_URL:-}
      BOOKTAGS_TIME_ZONE: ${BOOKTAGS_TIME_ZONE:-}
    volumes:
      - data:/data

volumes:
  data:
