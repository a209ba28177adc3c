package sysfs

// LoadOn is Load with another way to open the root.
var LoadOn = load

// Scratchpad is for the fuzzer.
var Scratchpad = scratchpad
