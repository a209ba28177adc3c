# This terminal's settings, read at every start. Type each value after its colon
# and a space, and save the file as plain text. What the terminal made of it is in
# comstar-status.txt, beside this file. What you chose in Raspberry Pi Imager's dialog
# is filled in here at the first start.

# Only for a hub on another network: with none, the terminal shows a code to approve.
# From `comstar invite ROOM` on the hub. It is erased from here once stored.
ticket:

# Leave these empty for a network cable.
wifi:
  name:
  # Erased from here once stored; empty, it keeps the stored one.
  # If it holds a #, put it in single quotes: 'like #this'
  password:
  # true for a network that has no password.
  open:
  # true for a network that does not announce its name.
  hidden:
  # Two letters, such as DE, GB or US. It decides which channels may be used.
  country:

# Such as Europe/Berlin. Empty, it is the hub's.
time_zone:

# The terminal's name on the network. Empty, it is comstar.
hostname:

# One line from a .pub file lets that key log in as root. Empty, there is no SSH.
ssh_key:

# wm8960 for a sound HAT with that chip. After a change, the terminal restarts once.
hat:

# The bridge's settings. To use one, remove the "# " before it and before its heading.
bridge:
  # screen:
  #   rotate: 180
  #   hour12: true
  # audio:
  #   speaker: USB
  # wake_word:
  #   model: hey_jarvis
  # quiet_hours:
  #   from: "22:00"
  #   to: "07:00"
  # pins:
  #   mic_mute: GPIO27
  #   led: GPIO24
