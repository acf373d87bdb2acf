package wire

// AwaitReply blocks until there is something to Receive, or the connection
// ends. Unlike Receive it needs no pending request, so it can watch an idle connection.
func (c *Conn) AwaitReply() error {
	_, err := c.raw.Peek(1)
	return err
}
