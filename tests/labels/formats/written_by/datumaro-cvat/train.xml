<?xml version="1.0" encoding="utf-8"?>
<annotations>
  <version>1.1</version>
  <meta>
    <task>
      <id></id>
      <name>train</name>
      <size>1</size>
      <mode>annotation</mode>
      <overlap></overlap>
      <start_frame>0</start_frame>
      <stop_frame>1</stop_frame>
      <frame_filter></frame_filter>
      <z_order>True</z_order>
      <labels>
        <label>
          <name>leaf</name>
          <attributes>
          </attributes>
        </label>
        <label>
          <name>early_blight</name>
          <attributes>
          </attributes>
        </label>
        <label>
          <name>late_blight</name>
          <attributes>
          </attributes>
        </label>
      </labels>
    </task>
  </meta>
  <image id="0" name="a.png" width="64" height="48">
    <mask label="late_blight" occluded="0" outside="0" keyframe="0" rle="1698, 16, 48, 16, 48, 16, 48, 16, 48, 4, 8, 4, 48, 4, 8, 4, 48, 4, 8, 4, 48, 4, 8, 4, 48, 16, 48, 16, 48, 16, 48, 16, 654" left="0" top="0" width="64" height="48" z_order="1">
    </mask>
    <box label="early_blight" occluded="0" outside="0" keyframe="0" xtl="14.00" ytl="10.00" xbr="30.00" ybr="20.00" z_order="1">
    </box>
    <polygon label="leaf" occluded="0" outside="0" keyframe="0" points="8.00,4.00;56.00,4.00;56.00,44.00;8.00,44.00" z_order="0">
    </polygon>
  </image>
</annotations>