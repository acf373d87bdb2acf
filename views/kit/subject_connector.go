package kit

// Connector is a connector of Kafka Connect.
type Connector struct{ Name string }
