// Package zigbee holds the mqtt driver to every device definition of Zigbee2MQTT. `make interop` runs it.
package zigbee
