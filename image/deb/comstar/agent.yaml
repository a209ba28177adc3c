# The hub needs no settings for its terminals. Providers, agents and vision go here:
# see /usr/share/doc/comstar/docs/configuration.md, and the examples beside it.
# After a change: comstar reload

# overlay: overlay
