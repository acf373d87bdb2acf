package main

import "time"

// A scene starts on the list of topics. Its picture is the screen that its last see waited for.
type scene struct {
	name  string
	steps []step
}

// trend is a sparkline with some history.
const trend = `[▁-▇]{10}`

// opening hides the demo's tips, and lets its groups settle.
var opening = inTurn(
	see(`inventory`), press("ctrl+x 2"),
	see(`billing.*Stable`, `warehouse.*Stable`, `search-indexer.*Stable`), press("1"), see(`PARTS`),
)

// open shows a topic's partitions, and presses keys there.
func open(topic, keys string) step { return inTurn(goTo(topic), see(`REPLICAS`), press(keys)) }

// burst sends records with 40 random keys from the producer console.
func burst(records string) step {
	return inTurn(press("ctrl+r"), see(`Burst`), press("ctrl+u"), write(records),
		press("tab ctrl+u 4 0"), linger(time.Second/2), press("enter"))
}

var scenes = []scene{
	{"console", []step{
		open("sandbox", "P"), see(`route +turn`), film, linger(time.Second),
		write("order-42"), linger(2 * time.Second), press("tab"), write(`{"state":"paid"}`),
		press("enter"), see(`1 acked`), linger(2 * time.Second),
		press("ctrl+g"), burst("1200"), see(`1,200 queued`), linger(time.Second),
		press("ctrl+r enter"), see(`2,400 queued`), linger(time.Second),
		press("ctrl+r enter"), see(`3,600 queued`), linger(3 * time.Second),
		press("ctrl+g"), see(`3,601 acked`), linger(3 * time.Second),
	}},
	{"produce", []step{
		open("sandbox", "P"), see(`route +turn`), write("order-42"), press("tab"), write(`{"state":"paid"}`),
		press("ctrl+g"), burst("3600"), see(`3,600 queued`),
	}},
	{"pane", []step{
		open("prod.eu-west-1.shop.checkout.events.v1", "m"), see(`cart-\d+`), press("e"), see(`sent as one line`),
		press("f3"), write(`"id`), press("enter"), write("{seq}"), see(`\{seq\}=1`, `original.s partition`),
	}},
	{"topics", []step{press("j j j"), see(`billing`, `orders.*`+trend+`|WRITES +SIZE`)}}, // a narrow screen has no trends
	{"folded", []step{press("z"), see(`\* \(\d+\)`, `billing`)}},
	{"partitions", []step{open("inventory", "j j"), see(trend, `warehouse-1`)}},
	{"configs", []step{open("user.profiles", "c"), see(`compact`)}},
	{"records", []step{open("orders", "m"), see(`order-\d+ +\{`)}},
	{"record", []step{open("orders", "m"), see(`order-\d+ +\{`), press("enter"), see(`"customer": `)}},
	{"search", []step{press("F"), write("order-1442"), press("enter"), see(`offsets searched`, `shop.invoices.DLT`)}},
	{"trace", []step{open("orders", "t"), write("order-42"), press("enter"), see(`byte \d`, `billing-\d`)}},
	{"journey", []step{open("orders", "J"), write("order-2380"), press("enter"), see(`dead-lettered by taxing`, `live`), press("j"),
		see(`No other of its inputs`)}},
	{"flow", []step{goTo("flow"), see(`newest records`, `shop.invoices.DLT`, `shop.taxes`)}},
	{"audit", []step{open("inventory", "A"), see(`sku-7`, `read at`)}},
	{"segments", []step{open("orders", "L"), see(`0\.log`)}},
	{"walk", []step{open("orders", "L"), see(`0\.log`), press("w"),
		write("900"), press("enter"), see(`4 steps`), press("j"), see(`▸ 2\.`)}},
	{"groups", []step{press("2"), see(`analytics.*\d,\d{3}`, `[▁-▇]{4}|(LAG|COMMIT) +TOPICS`)}},
	{"group", []step{goTo("billing"), see(`ownership`, `billing-3 (left|joined).*took`, `Stable`)}},
	{"rebalances", []step{goTo("billing"), see(`ownership`), press("r"),
		see(`rebalances known`, `billing-3 left.*took`), press("g"), see(`▸.*billing-3 left`)}},
	{"brokers", []step{press("3"), see(`MiB`, `controller \d`)}},
	{"broker", []step{press("3"), see(`controller \d`), press("enter"), see(`follower`, `KiB`, `analytics`)}},
	{"zookeeper", []step{press("4"), see(`rack c`), press("j j j"), see(`/brokers/ids/1`, `version`)}},
	{"disk", []step{press("5"), see(`leader`), write("/orders"), press("enter"), see(`▸ orders-0`)}},
	{"acls", []step{press("6"), see(`User:reports`)}},
	{"check", []step{press("8"), see(`broker-down`, `connector`, `read at`)}},
	{"doctor", []step{press("7"), see(`checked`, `advertised`)}},
	{"help", []step{press("?"), see(`Keys`)}},
}
