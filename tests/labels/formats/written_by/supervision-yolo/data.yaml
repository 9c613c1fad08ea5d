nc: 3
names: [leaf, early_blight, late_blight]
