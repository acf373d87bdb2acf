// Package themes maps the roles of text to styles. It is the application's own: its names may change in any release.
package themes

// Role says what a piece of text is, not how it looks.
type Role uint8

// The roles. Their names in theme files are in roleNames.
const (
	Plain Role = iota
	Dim
	Strong
	Accent
	Header
	Good
	Warning
	Bad
	Changed
	Badge
	Cursor
	Border
	Name    // a JSON object's key
	String  // a JSON string
	Number  // a JSON number
	Literal // true, false, null
	// Selected is laid over the other roles of the row under the cursor.
	Selected
	// Cluster is the badge with the cluster's name; see [Theme.WithClusterColor].
	Cluster
	firstOwner
	roleCount = firstOwner + owners
)

const owners = 8

// Owner is the role of the nth member of a group. The colours repeat, so show a letter too.
func Owner(n int) Role { return firstOwner + Role(n%owners) }

var roleNames = [roleCount]string{
	"plain", "dim", "strong", "accent", "header", "good", "warning", "bad", "changed", "badge", "cursor", "border",
	"name", "string", "number", "literal", "selected", "cluster",
	"owner1", "owner2", "owner3", "owner4", "owner5", "owner6", "owner7", "owner8",
}
