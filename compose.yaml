# Put settings in .env, and more folders or ports in compose.override.yaml: see docs/deploying.md.
services:
  booktags:
    build: .
    init: true
    restart: unless-stopped
    stop_grace_period: 30s
    ports:
      - 127.0.0.1:8000:8000
    volumes:
      - data:/data
    # Bare names, so that an unset setting stays unset: an empty address would turn look-ups off.
    # BOOKTAGS_DATA_DIR is left out, since the data must stay in the volume.
    environment:
      - BOOKTAGS_ALLOWED_HOSTS
      - BOOKTAGS_BACKUP_DIR
      - BOOKTAGS_CALIBRE
      - BOOKTAGS_CONTACT
      - BOOKTAGS_COVERS_URL
      - BOOKTAGS_DAILY_BACKUPS
      - BOOKTAGS_DEBUG
      - BOOKTAGS_LLM_KEY
      - BOOKTAGS_LLM_MODEL
      - BOOKTAGS_LLM_URL
      - BOOKTAGS_MODEL_DIR
      - BOOKTAGS_OIDC_CLIENT_ID
      - BOOKTAGS_OIDC_CLIENT_SECRET
      - BOOKTAGS_OIDC_URL
      - BOOKTAGS_OPENLIBRARY_URL
      - BOOKTAGS_PUBLIC
      - BOOKTAGS_PUBLIC_URL
      - BOOKTAGS_SECRET_KEY
      - BOOKTAGS_SENTINELS
      - BOOKTAGS_SENTINEL_PASSWORD
      - BOOKTAGS_TIME_ZONE
      - BOOKTAGS_WORKERS
      - DATABASE_URL
      - HF_ENDPOINT
      - REDIS_URL

volumes:
  data:
