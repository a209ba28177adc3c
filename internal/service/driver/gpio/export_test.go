package gpio

// LoadOn is Load for another board's pins.
var LoadOn = load
