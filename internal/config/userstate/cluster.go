package userstate

// Cluster tells clusters apart by both their name and their id: tunnels give several the same address, and images the same id.
type Cluster struct {
	Name string `json:"cluster"`
	ID   string `json:"cluster_id,omitempty"`
}
