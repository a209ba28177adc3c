package router

import "comstar/internal/protocol/terminal"

// What a model is told before it sees any tool. A small one reads it too, so it is short.
const (
	aboutComstar = "comstar gives you the screen, speaker, microphone and devices of real rooms, where people may see and hear what you do. "
	aboutRooms   = "Call list_rooms to learn the rooms, and pass one as room. "
	aboutFaults  = "A failure is JSON with a code, a message and often a hint. After INVALID_PARAMS or UNAVAILABLE nothing ran, " +
		"and after TIMEOUT calling again is safe. UNKNOWN means that the action may or may not have happened: do not try it again, " +
		"in any form. Check with a tool that reads, or tell the person. Only if they want it done again, " +
		"repeat the call with repeat_of set to the answer's operation."
)

// instructions are for /mcp, and for the URLs of comstar's own providers.
func (e *endpoint) instructions() string {
	target, found := e.router.resolve(terminal.ListRooms.Name)
	listed := found && (e.provider == nil || (e.provider == target.provider && e.room == ""))
	if listed && e.router.currentPolicy().permits(e.who, target) {
		return aboutComstar + aboutRooms + aboutFaults
	}
	return aboutComstar + aboutFaults
}
