// Package homeassistant meets the real Home Assistant Core: as a backend, over MQTT discovery, and as an MCP client.
package homeassistant
