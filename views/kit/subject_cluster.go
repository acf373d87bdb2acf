package kit

// Quorum is KRaft's quorum of controllers.
type Quorum struct{}

// Client is the client id of a group's member.
type Client struct{ ID string }
