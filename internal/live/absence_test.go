package live

import (
	"testing"
	"time"

	"kwhere/kafka"
)

func TestADeadBrokerKeepsItsAddressAndTheTimeThatItWent(t *testing.T) {
	one, two := kafka.Broker{ID: 1, Host: "one"}, kafka.Broker{ID: 2, Host: "two", Port: 9092, Rack: "b"}
	var state State
	start := time.Now()
	poll := func(second int, brokers ...kafka.Broker) {
		next := State{Down: []int32{9}}
		next.Brokers = brokers
		next.trackAbsences(state, start.Add(time.Duration(second)*time.Second))
		state = next
	}
	poll(0, one, two)
	poll(1, one)
	poll(2, one)
	if got := state.Absences[2]; got != (Absence{two, start.Add(time.Second), true}) {
		t.Errorf("broker 2: %+v", got)
	}
	if got := state.Absences[9]; got != (Absence{kafka.Broker{ID: 9}, start, false}) {
		t.Errorf("a broker that was never seen: %+v", got)
	}
	poll(600, two)
	if _, absent := state.Absences[2]; absent || state.Absences[1].Witnessed || state.Absences[1].Host != "one" {
		t.Errorf("after a long silence: %+v", state.Absences)
	}
}
