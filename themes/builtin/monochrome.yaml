version: 1
roles:
  dim: "faint"
  strong: "bold"
  accent: "bold"
  header: "bold"
  warning: "bold"
  bad: "bold underline"
  changed: "bold underline"
  badge: "bold reverse"
  cursor: "reverse"
  border: "faint"
  selected: "reverse"
  cluster: "bold"
