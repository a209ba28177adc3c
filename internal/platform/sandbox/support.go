package sandbox

// Support is how far a system can confine a process.
type Support struct {
	Confines bool   // if false, [Rules.Start] starts an ordinary process
	Gap      string // what is missing, if anything
	Fix      string // what to do about the gap
}
