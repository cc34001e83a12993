package deployed

import "github.com/rehearse/rehearse/internal/launch/operator"

// VirtualClock implements operator.Clockable. A world with that clock has no nodes, so the image
// plays no part.
func (l *Launcher) VirtualClock() (can bool, whyNot string) { return operator.VirtualClock(l.Launcher) }
