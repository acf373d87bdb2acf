package zkserver

const (
	eventCreated         = 1
	eventDeleted         = 2
	eventDataChanged     = 3
	eventChildrenChanged = 4

	notificationXid = -1
	stateConnected  = 3
)

// fire tells each client that watches path, once.
func (s *Server) fire(event int32, path string) {
	for c := range s.conns {
		onData := event != eventChildrenChanged && c.dataWatches[path]
		onChildren := (event == eventChildrenChanged || event == eventDeleted) && c.childWatches[path]
		if onData {
			delete(c.dataWatches, path)
		}
		if onChildren {
			delete(c.childWatches, path)
		}
		if onData || onChildren {
			c.notify(event, path)
		}
	}
}

func (c *conn) notify(event int32, path string) {
	c.send(packet(nil).header(notificationXid, -1, codeOK).int32(event).int32(stateConnected).string(path))
}

// restoreWatches takes the watches of a resumed session, and fires at once
// those whose znode changed after the last zxid that the client saw.
func (c *conn) restoreWatches(in *reader) {
	seen := in.int64()
	for _, path := range in.strings() {
		switch n := c.server.find(path); {
		case n == nil:
			c.notify(eventDeleted, path)
		case n.mzxid > seen:
			c.notify(eventDataChanged, path)
		default:
			c.dataWatches[path] = true
		}
	}
	for _, path := range in.strings() {
		if c.server.find(path) != nil {
			c.notify(eventCreated, path)
		} else {
			c.dataWatches[path] = true
		}
	}
	for _, path := range in.strings() {
		switch n := c.server.find(path); {
		case n == nil:
			c.notify(eventDeleted, path)
		case n.pzxid > seen:
			c.notify(eventChildrenChanged, path)
		default:
			c.childWatches[path] = true
		}
	}
}
