package kit

import "kwhere/ui"

// Keyed is an action that has no Run yet, as a link takes it.
func Keyed(key, label, help string) ui.Action {
	return ui.Action{Keys: []string{key}, Label: label, Help: help}
}

// Do is an action of one screen.
func Do(key, label, help string, run func()) ui.Action {
	action := Keyed(key, label, help)
	action.Run = run
	return action
}

// Quiet keeps an action off the hint line. Help still lists it.
func Quiet(action ui.Action) ui.Action {
	action.Quiet = true
	return action
}

// Writing marks an action that changes the cluster, so that read-only mode turns it off.
func Writing(action ui.Action) ui.Action {
	action.Writes = true
	return action
}

// Changing is an action that changes the cluster, and is too rare for the hint line.
func Changing(key, label, help string) ui.Action { return Quiet(Writing(Keyed(key, label, help))) }

// TraceKey is the key of the links that trace a record, which other features name too.
const TraceKey = "t"
