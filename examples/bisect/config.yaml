start: v1
end: main
threshold: 100  # percent
direction: increase
timeout: 5  # minutes for one launch
