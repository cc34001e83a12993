package proc

// Terminate does nothing on Windows, where no group starts.
func (*Group) Terminate() {}

// KillHeirs does nothing on Windows.
func KillHeirs(string) {}
