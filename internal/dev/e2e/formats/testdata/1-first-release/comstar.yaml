# This terminal's settings, read at every start. Type each value after its colon
# and a space, and save the file as plain text. What the terminal made of it is in
# comstar-status.txt, beside this file.

# From `comstar invite ROOM` on the hub. It is erased from here once stored.
ticket: 'comstar1-gibp47tx2mbvnjovavae4ygou56ifdif5reqt3qqqu3fvzfwzt7atwvjolstikxlqxzxxq7ztu63c2dvmixgs3twmfwgszb2ha3tomkjizhoy'

# Leave these empty for a network cable.
wifi:
  name: 'Café 2'
  # Erased from here once stored; empty, it keeps the stored one.
  # If it holds a #, put it in single quotes: 'like #this'
  password: 'test #password'
  # true for a network that has no password.
  open: false
  # Two letters, such as DE, GB or US. It decides which channels may be used.
  country: 'DE'

# Such as Europe/Berlin. Empty, it is the hub's.
time_zone: 'Europe/Berlin'

# The terminal's name on the network. Empty, it is comstar.
hostname: 'hall'

# One line from a .pub file lets that key log in as root. Empty, there is no SSH.
ssh_key:

# The bridge's settings. To use one, remove the "# " before it and before its heading.
bridge:
  # screen:
  #   rotate: 180
  #   hour12: true
  # audio:
  #   speaker: USB
  # quiet_hours:
  #   from: "22:00"
  #   to: "07:00"
  # pins:
  #   mic_mute: GPIO27
  #   led: GPIO24
