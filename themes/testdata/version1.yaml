version: 1
base: light
roles:
  accent: "bold #ff0000 on blue"
  dim: faint
  owner1: "208"
