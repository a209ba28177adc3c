name: vehicle.navigation
version: "1.0"
description: A vehicle's destination.
methods:
  - name: set_destination
    description: Set the destination, in degrees. It takes no address.
    input:
      latitude: {type: float, range: [-90, 90], required: true}
      longitude: {type: float, range: [-180, 180], required: true}
    output:
      success: {type: bool}
    idempotent: true
  - name: get_destination
    description: Report the destination, in degrees.
    output:
      latitude: {type: float}
      longitude: {type: float}
    side_effect: false
