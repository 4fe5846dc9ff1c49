<!-- A corner of a lab. Its origin is on the floor, under the robot's base. -->
<mujoco>
  <default><geom type="box"/></default>
  <worldbody>
    <geom name="floor" type="plane" size="2.4 2.4 1" rgba="0.45 0.5 0.52 1"/>
    <geom name="back_wall" pos="-0.95 0 1.3" size="0.05 2.4 1.3" rgba="0.9 0.9 0.86 1"/>
    <geom name="side_wall" pos="0.7 -1.35 1.3" size="1.7 0.05 1.3" rgba="0.72 0.8 0.84 1"/>
    <geom name="whiteboard" pos="-0.89 -0.4 1.45" size="0.01 0.6 0.4" rgba="1 1 1 1"/>
    <geom name="cabinet" pos="0.2 -1.05 0.55" size="0.45 0.25 0.55" rgba="0.2 0.33 0.55 1"/>
    <geom name="controller" pos="0.05 -0.55 0.87" size="0.15 0.1 0.07" rgba="0.15 0.15 0.16 1"/>
    <geom name="stop_button" type="cylinder" pos="0.7 0.55 0.83" size="0.04 0.03" rgba="0.85 0.1 0.1 1"/>
  </worldbody>
</mujoco>
