#!/bin/sh
# Runs a command as booktags.service would: as its user, and with its settings read by systemd.
exec systemd-run --quiet --wait --collect --pty --pipe \
  --property=User=booktags \
  --property=Environment=BOOKTAGS_DATA_DIR=/var/lib/booktags \
  --property=EnvironmentFile=-/etc/booktags.env \
  /opt/booktags/bin/booktags "$@"
