// Package wyoming meets the Wyoming servers of openWakeWord and Piper. `make interop` runs it.
package wyoming
