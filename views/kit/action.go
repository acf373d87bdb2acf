package kit

import "kwhere/ui"

// Keyed starts an action.
func Keyed(key, label, help string) ui.Action {
	return ui.Action{Keys: []string{key}, Label: label, Help: help}
}

// Do is an action of one screen.
func Do(key, label, help string, run func()) ui.Action {
	action := Keyed(key, label, help)
	action.Run = run
	return action
}

func Quiet(action ui.Action) ui.Action {
	action.Quiet = true
	return action
}

func Writing(action ui.Action) ui.Action {
	action.Writes = true
	return action
}

// Changing is an action that changes the cluster, and is too rare for the hint line.
func Changing(key, label, help string) ui.Action { return Quiet(Writing(Keyed(key, label, help))) }

// The keys of links that more than one feature names.
const (
	TraceKey = "t"
	AuditKey = "A"
)
