start: v1
end: main
threshold: 150  # percent
direction: increase
timeout: 5  # minutes for one launch
