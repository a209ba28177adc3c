# The terminal needs no settings. /usr/share/doc/comstar-bridge/docs/reference/terminal.md lists them.
# After a change: sudo systemctl restart comstar-bridge

# time_zone: Europe/Berlin
# audio:
#   speaker: USB    # part of a name from `comstar-bridge devices`
# screen:
#   rotate: 90
