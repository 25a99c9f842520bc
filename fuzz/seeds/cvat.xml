<?xml version="1.0" encoding="utf-8"?>
<annotations><version>1.1</version>
<meta><job><labels>
  <label><name>dög</name><type>any</type></label>
  <label><name>cat</name><type>any</type></label>
  <label><name>night</name><type>tag</type></label>
  <label><name>bird</name><type>skeleton</type>
    <svg>&lt;line data-node-from="2" data-node-to="1"&gt;&lt;/line&gt;&lt;circle data-node-id="1" data-label-name="right wing"&gt;&lt;/circle&gt;&lt;circle data-node-id="2" data-label-name="beak"&gt;&lt;/circle&gt;</svg></label>
  <label><name>right wing</name><type>points</type><parent>bird</parent></label>
  <label><name>left wing</name><type>points</type><parent>bird</parent></label>
  <label><name>beak</name><type>points</type><parent>bird</parent></label>
</labels></job></meta>
<image id="0" name="a.jpg" width="200" height="100">
  <box label="dög" occluded="0" xtl="50.00" ytl="10.00" xbr="150.00" ybr="30.00" z_order="0"><attribute name="wet">true</attribute></box>
  <box label="cat" xtl="140.00" ytl="55.00" xbr="180.00" ybr="65.00" rotation="90.00"></box>
  <ellipse label="cat" cx="100.00" cy="60.00" rx="20.00" ry="5.00"></ellipse>
  <polygon label="cat" points="0.00,50.00;20.00,50.00;20.00,60.00;0.00,60.00" group_id="1"></polygon>
  <mask label="cat" rle="0, 2, 2, 2" left="30" top="70" width="3" height="2" group_id="1"></mask>
  <skeleton label="bird">
    <points label="beak" outside="0" occluded="1" points="60.00,90.00"></points>
    <points label="left wing" outside="1" occluded="0" points="0.00,0.00"></points>
    <points label="right wing" outside="0" occluded="0" points="80.00,80.00"></points>
  </skeleton>
  <polyline label="cat" points="0.00,0.00;9.00,9.00"></polyline>
  <tag label="night"></tag>
</image>
</annotations>
