package operator

import "comstar/internal/terminal"

// Update passes one step of an update to a room's terminal.
const Update Command[RoomUpdate, terminal.UpdateStatus] = "update"

// A RoomUpdate is a step, and where it goes.
type RoomUpdate struct {
	Room string
	Step terminal.UpdateStep
}
