"""A stand-in for nvidia-smi. It answers from gpus.json beside it, and logs each call to calls.log.

tests/e2e/test_stand_in.py holds its output and exit statuses to those of NVIDIA's own program.
"""

import json
import os
import sys
import time

HERE = os.path.dirname(sys.argv[0])
STATE = os.path.join(HERE, "gpus.json")
DEPRECATED = "[Requested functionality has been deprecated]"
NO_DRIVER = (
    "NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver. "
    "Make sure that the latest NVIDIA driver is installed and running.\n"
)
CUT_SHORT = "Terminating early due to previous errors."


def load():
    with open(STATE) as file:
        state = json.load(file)
    if state.get("hang"):
        time.sleep(3600)
    if not state.get("has_driver", True):
        stop(9, NO_DRIVER)
    if state.get("error") and state.get("failing_query", "") in sys.argv[1]:
        stop(15, state["error"])
    return state


def stop(status, *lines):
    print(*lines, sep="\n")
    sys.exit(status)


def note(*words):
    with open(os.path.join(HERE, "calls.log"), "a") as log:
        log.write(" ".join([str(os.getpid()), *words]) + "\n")


def option(name):
    return sys.argv[sys.argv.index(name) + 1] if name in sys.argv else None


def short_address(gpu):
    return gpu["pci.bus_id"][4:]


def chosen_places(state):
    """Any name but an index is looked for on every card, so one that is lost fails it."""
    gpus = state["gpus"]
    names = set(option("-i").split(",")) if option("-i") else {gpu["index"] for gpu in gpus}
    lost = [gpu for gpu in gpus if gpu.get("lost")]
    if lost and names - {gpu["index"] for gpu in gpus}:
        stop(255, f"Problem with GPU {short_address(lost[0])}: Unknown Error")
    places = [place for place, gpu in enumerate(gpus) if {gpu["uuid"], gpu["index"]} & names]
    for gpu in lost:
        if gpu["index"] in names:
            stop(255, f"Unable to determine the device handle for GPU{short_address(gpu)}: Unknown Error")
    return places or stop(6, "No devices were found")


def print_list(gpus):
    for gpu in gpus:
        if gpu.get("lost"):
            print(f"Unable to determine the device handle for gpu {short_address(gpu)}: Unknown Error")
            continue
        print(f"GPU {gpu['index']}: {gpu['name']} (UUID: {gpu['uuid']})")
        for number, uuid in enumerate(gpu.get("mig_devices", [])):
            print(f"  MIG 1g.10gb     Device  {number}: (UUID: {uuid})")
    if not gpus:
        print("No devices found.")
    sys.exit(255 if any(gpu.get("lost") for gpu in gpus) else 0)


def print_topology(gpus):
    if not gpus or any(gpu.get("lost") for gpu in gpus):
        stop(255, "Failed to run topology matrix\n")
    names = [f"GPU{gpu['index']}" for gpu in gpus]
    print("\t\x1b[4m" + "\t".join([*names, "CPU Affinity", "NUMA Affinity", "GPU NUMA ID"]) + "\x1b[0m")
    for name, gpu in zip(names, gpus, strict=True):
        links = [" X " if other is gpu else gpu.get("links", {}).get(other["index"], "SYS") for other in gpus]
        print(name, *links, gpu.get("cpus", "0-3"), gpu.get("node", "0"), "", "N/A", sep="\t")
    print("\nLegend:\n\n  X    = Self")


def is_locked(path):
    import fcntl  # Here, because most calls never need it.

    with open(path) as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def name_of(pid):
    try:
        with open(f"/proc/{pid}/cmdline") as file:
            return file.read().split("\0")[0] or "[Not Found]"
    except OSError:
        return "[Not Found]"


def process_rows(gpu):
    """Those that the state names, and those that hold a lock on a file users/INDEX.PID."""
    if "process_error" in gpu:
        return [{"gpu_uuid": gpu["uuid"], "pid": gpu["process_error"], "process_name": gpu["process_error"]}]
    users = [name for name in os.listdir(f"{HERE}/users") if name.startswith(gpu["index"] + ".")]
    holders = [{"pid": name.split(".")[1]} for name in users if is_locked(f"{HERE}/users/{name}")]
    return [
        {"gpu_uuid": gpu["uuid"], "process_name": name_of(process["pid"]), **process}
        for process in gpu["processes"] + holders
    ]


def cell(state, row, field):
    name = field.replace("clocks_throttle_", "clocks_event_")
    if name not in row or field in state.get("unknown_fields", []):
        stop(2, f'Field "{field}" is not a valid field to query.\n')
    value = row.get("under_load", {}).get(name, row[name]) if os.path.exists(f"{HERE}/load") else row[name]
    return value.replace(",", "?").removesuffix(" MiB").removesuffix(" MHz").removesuffix(" %").removesuffix(" W")


def query(subject, fields):
    state = load()
    places = chosen_places(state)
    while True:
        for gpu in (gpu for place, gpu in enumerate(state["gpus"]) if place in places):
            if gpu.get("lost"):  # A loop that has begun goes on.
                print(", ".join(gpu[field] if field == "pci.bus_id" else "[Unknown Error]" for field in fields))
                continue
            for row in [gpu] if subject == "--query-gpu" else process_rows(gpu):
                print(", ".join(cell(state, row, field) for field in fields))  # Buffered, unless on a terminal.
        if not option("-lms"):
            return
        time.sleep(int(option("-lms")) / 1000)
        state = load()


def set_persistence(gpu, card):
    mode = "Enabled" if option("-pm") == "1" else "Disabled"
    if gpu["persistence_mode"] == mode:
        return print(f"Persistence mode is already {mode} for {card}.")
    if gpu.get("denied"):
        stop(4, f"Unable to set persistence mode for {card}: Insufficient Permissions", CUT_SHORT)
    gpu["persistence_mode"] = mode
    print(f"{mode} persistence mode for {card}.")


def set_power_limit(gpu, card):
    watts = f"{float(option('-pl')):.2f} W"
    if not 60 <= float(option("-pl")) <= 70:
        limits = f"which should be between 60.00 W and 70.00 W for {card}"
        stop(2, f"Provided power limit {watts} is not a valid power limit {limits}", CUT_SHORT)
    if gpu.get("denied"):
        stop(4, f"Failed to set power management limit for {card}: Insufficient Permissions", CUT_SHORT)
    print(f"Power limit for {card} was set to {watts} from {gpu['power.limit']}.")
    gpu["power.limit"] = watts


def set_application_clocks(gpu, card):
    passed_over = "Treating as warning and moving on."
    if gpu["clocks.applications.graphics"].startswith("["):
        return print(f"Setting applications clocks is not supported for {card}.", passed_over, sep="\n")
    if "-rac" in sys.argv:
        memory, graphics = (gpu[f"clocks.default_applications.{kind}"] for kind in ("memory", "graphics"))
    else:
        memory, graphics = (f"{clock} MHz" for clock in option("-ac").split(","))
        pair = '"(MEM {}, SM {})"'.format(*option("-ac").split(","))
        if graphics not in ("585 MHz", "900 MHz", "1005 MHz"):
            advice = "Run 'nvidia-smi -q -d SUPPORTED_CLOCKS' to see list of supported clock combinations"
            refusal = f"Specified clock combination {pair} is not supported for {card}. {advice}"
            return print(refusal, passed_over, sep="\n")
        print(f"Applications clocks set to {pair} for {card}")
    for kind in ("applications", "current"):
        gpu.update({f"clocks.{kind}.memory": memory, f"clocks.{kind}.graphics": graphics})


def change(gpu):
    card = f"GPU {gpu['pci.bus_id']}"
    if option("-pm"):
        set_persistence(gpu, card)
    elif option("-pl"):
        set_power_limit(gpu, card)
    elif option("-lmc"):
        print(f"Setting locked Memory clocks is not supported for {card}.")
    elif gpu.get("denied"):
        stop(4, f"The current user does not have permission to change clocks for {card}.", CUT_SHORT)
    elif option("-lgc"):
        gpu["lock"] = option("-lgc")
        print('GPU clocks set to "(gpuClkMin {}, gpuClkMax {})" for'.format(*gpu["lock"].split(",")), card)
    elif "-rgc" in sys.argv:
        gpu.pop("lock", None)
    else:
        set_application_clocks(gpu, card)


def change_chosen(state):
    for place in chosen_places(state):
        if state.get("change_time"):
            note("pausing")
            time.sleep(state["change_time"])
        change(state["gpus"][place])
        if not state.get("ignores_changes"):
            with open(f"{STATE}.{os.getpid()}", "w") as file:
                json.dump(state, file)
            os.rename(file.name, STATE)
    print("All done.")


def main():
    note(*sys.argv[1:])
    if sys.argv[1].startswith("--query-"):
        subject, fields = sys.argv[1].split("=")
        query(subject, fields.split(","))
    elif sys.argv[1] == "topo":
        print_topology(load()["gpus"])
    elif sys.argv[1] == "-L":
        print_list(load()["gpus"])
    else:
        change_chosen(load())


if __name__ == "__main__":
    main()
