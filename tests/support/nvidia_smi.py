"""A stand-in for nvidia-smi. It answers from gpus.json beside it, and logs each call to calls.log.

Its cells, messages and exit statuses follow captures of real drivers and NVIDIA's manual.
"""

import json
import os
import sys
import time

HERE = os.path.dirname(sys.argv[0])
STATE = os.path.join(HERE, "gpus.json")
DEPRECATED = "[Requested functionality has been deprecated]"


def load():
    with open(STATE) as file:
        state = json.load(file)
    if state.get("hang"):
        time.sleep(3600)
    if state.get("error") and state.get("failing_query", "") in sys.argv[1]:
        stop(15, state["error"])
    if not state["gpus"]:
        stop(6, "No devices were found")
    return state


def stop(status, message):
    print(message)
    sys.exit(status)


def note(*words):
    with open(os.path.join(HERE, "calls.log"), "a") as log:
        print(os.getpid(), *words, file=log)


def option(name):
    return sys.argv[sys.argv.index(name) + 1] if name in sys.argv else None


def chosen(state):
    names = option("-i")
    return [gpu for gpu in state["gpus"] if not names or {gpu["uuid"], gpu["index"]} & set(names.split(","))]


def answering(state):
    """A card that has fallen off the bus has a complaint in place of its row."""
    for gpu in chosen(state):
        if gpu.get("lost"):
            print(
                f"Unable to determine the device handle for GPU{gpu['index']}: {gpu['pci.bus_id'][4:]}: Unknown Error"
            )
        else:
            yield gpu
    if any(gpu.get("lost") for gpu in chosen(state)):
        sys.exit(255)


def print_topology(gpus):
    names = [f"GPU{gpu['index']}" for gpu in gpus]
    print("\t\x1b[4m" + "\t".join([*names, "NIC0", "CPU Affinity", "NUMA Affinity", "GPU NUMA ID"]) + "\x1b[0m")
    for name, gpu in zip(names, gpus, strict=True):
        links = [" X " if other is gpu else gpu.get("links", {}).get(other["index"], "SYS") for other in gpus]
        print(name, *links, "SYS", gpu.get("cpus", "0-3"), gpu.get("node", "0"), "", "N/A", sep="\t")
    print("NIC0", *["SYS"] * len(gpus), " X ", "\n\nLegend:\n\n  X    = Self", sep="\t")


def cell(state, gpu, field):
    name = field.replace("clocks_throttle_", "clocks_event_")
    if name not in gpu or field in state.get("unknown_fields", []):
        stop(2, f'Field "{field}" is not a valid field to query.\n')
    value = gpu.get("under_load", {}).get(name, gpu[name]) if os.path.exists(f"{HERE}/load") else gpu[name]
    return value.removesuffix(" MiB").removesuffix(" MHz").removesuffix(" %").removesuffix(" W")


def query(subject, fields):
    while True:
        state = load()
        for gpu in answering(state):
            rows = [{"gpu_uuid": gpu["uuid"], **process} for process in gpu["processes"]]
            for row in [gpu] if subject == "--query-gpu" else rows:
                print(", ".join(cell(state, row, field) for field in fields))  # Buffered, unless on a terminal.
        if not option("-lms"):
            return
        time.sleep(int(option("-lms")) / 1000)


def change(state, gpu):
    def set_clocks(kind, memory, graphics):
        gpu.update({f"clocks.{kind}.memory": memory, f"clocks.{kind}.graphics": graphics})

    if state.get("change_time"):
        note("pausing")
        time.sleep(state["change_time"])
    if option("-pm"):
        gpu["persistence_mode"] = "Enabled" if option("-pm") == "1" else "Disabled"
    elif option("-pl"):
        watts = f"{float(option('-pl')):.2f} W"
        if not 60 <= float(option("-pl")) <= 70:
            limits = "which should be between 60.00 W and 70.00 W for GPU 00000000:00:1E.0"
            stop(2, f"Provided power limit {watts} is not a valid power limit {limits}")
        gpu["power.limit"] = watts
    elif option("-ac"):
        memory, graphics = (f"{clock} MHz" for clock in option("-ac").split(","))
        if graphics not in ("585 MHz", "900 MHz", "1005 MHz"):
            stop(2, f'Specified clock combination "({option("-ac")})" is not supported for GPU 00000000:00:1E.0.')
        set_clocks("applications", memory, graphics)
        set_clocks("current", memory, graphics)
    elif "-rac" in sys.argv:
        for kind in ("applications", "current"):
            set_clocks(kind, gpu["clocks.default_applications.memory"], gpu["clocks.default_applications.graphics"])
    elif option("-lgc"):
        gpu["lock"] = option("-lgc")
    elif "-rgc" in sys.argv:
        gpu.pop("lock", None)
    else:
        print("Setting locked Memory clocks is not supported for GPU 00000000:00:09.0.")
        stop(0, "Treating as warning and moving on.\nAll done.")
    if not state.get("ignores_changes"):
        with open(f"{STATE}.{os.getpid()}", "w") as file:
            json.dump(state, file)
        os.rename(file.name, STATE)


def main():
    note(*sys.argv[1:])
    if sys.argv[1].startswith("--query-"):
        subject, fields = sys.argv[1].split("=")
        return query(subject, fields.split(","))
    state = load()
    if sys.argv[1] == "topo":
        return print_topology(state["gpus"])
    for gpu in answering(state):
        if sys.argv[1] == "-L":
            print(f"GPU {gpu['index']}: {gpu['name']} (UUID: {gpu['uuid']})")
            for number, uuid in enumerate(gpu.get("mig_devices", [])):
                print(f"  MIG 1g.10gb     Device  {number}: (UUID: {uuid})")
        else:
            change(state, gpu)


if __name__ == "__main__":
    main()
