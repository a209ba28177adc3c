package update

// OnTrial reports whether this process is an update on trial, which its launcher stops whatever the outcome.
func (r *Receiver) OnTrial() bool { return r != nil && r.trial != nil }
