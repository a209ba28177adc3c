# The terminal needs no settings. /usr/share/doc/comstar-bridge/docs/reference/terminal.md lists them.
# After a change: sudo systemctl restart comstar-bridge

# time_zone: Europe/Berlin
# audio:
#   speaker: USB    # part of a name from `comstar-bridge devices`
# wake_word:
#   model: hey_jarvis    # instead of "okay nabu"
# screen:
#   rotate: 90
