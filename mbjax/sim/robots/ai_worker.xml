<!--
  A ROBOTIS AI Worker (FFW-SG2). Lengths, limits, inertias and the servos of the lift, head and arms are the maker's;
  the base's servos and the cameras are ours. The looks (group 2), colliders (group 3) and the outline that keeps clear
  of furniture (group 4) are primitives. Three planar joints stand in for the wheels, and two slides for each linkage.
-->
<mujoco model="ai_worker">
  <compiler angle="radian"/>

  <default>
    <geom contype="0" conaffinity="0" group="2" mass="0"/>
    <default class="shell"><geom type="cylinder" rgba="0.93 0.93 0.94 1"/></default>
    <default class="dark"><geom type="cylinder" rgba="0.12 0.12 0.13 1"/></default>
    <default class="metal"><geom type="cylinder" rgba="0.62 0.63 0.65 1"/></default>
    <default class="collider"><geom group="3"/></default>
    <default class="outline"><geom type="sphere" group="4"/></default>
    <!-- The base is critically damped, so that the steps of its targets do not shake what the hands hold. -->
    <default class="drive">
      <joint type="slide" range="-20 20"/>
      <position kp="90000" kv="6000" forcerange="-1000 1000" inheritrange="1"/>
    </default>
    <default class="turn">
      <joint range="-60 60" armature="5"/>
      <position kp="12000" kv="800" forcerange="-300 300" inheritrange="1"/>
    </default>
    <default class="lift">
      <joint type="slide" armature="10" damping="5000"/>
      <position kp="10000" forcerange="-100000 100000" inheritrange="1"/>
    </default>
    <default class="head">
      <joint armature="0.1" damping="5"/>
      <position kp="200" kv="9.5" forcerange="-10 10" inheritrange="1"/>
    </default>
    <default class="shoulder">
      <joint armature="0.5" damping="30"/>
      <position kp="600" kv="61" forcerange="-61.4 61.4" inheritrange="1"/>
    </default>
    <default class="arm">
      <joint armature="0.5" damping="20"/>
      <position kp="600" kv="36" forcerange="-31.7 31.7" inheritrange="1"/>
    </default>
    <default class="wrist">
      <joint armature="0.1" damping="3"/>
      <position kp="200" kv="9.3" forcerange="-5.1 5.1" inheritrange="1"/>
    </default>
    <!-- 35 N against this damping closes the 105 mm stroke at 75 mm/s. -->
    <default class="finger">
      <joint type="slide" axis="0 -1 0" range="0 0.0525" armature="1.5" damping="930"/>
      <position kp="20000" forcerange="-35 35" inheritrange="1"/>
    </default>
  </default>

  <worldbody>
    <body name="root">
      <body name="base">
        <inertial mass="66.79" pos="-0.06013 0.00347 0.3654" fullinertia="9.6952 9.8055 2.2437 -0.0048 0.9203 0.0392"/>
        <joint name="base_x" class="drive" axis="1 0 0"/>
        <joint name="base_y" class="drive" axis="0 1 0"/>
        <joint name="base_yaw" class="turn"/>
        <geom class="dark" fromto="0.1371 0.2204 0.0865 0.1371 0.2904 0.0865" size="0.0865"/>
        <geom class="shell" fromto="0.1371 0.2554 0.175 0.1371 0.2554 0.3" size="0.06"/>
        <geom class="outline" type="capsule" fromto="0.1371 0.2554 0.09 0.1371 0.2554 0.24" size="0.11"/>
        <geom class="dark" fromto="0.1371 -0.2904 0.0865 0.1371 -0.2204 0.0865" size="0.0865"/>
        <geom class="shell" fromto="0.1371 -0.2554 0.175 0.1371 -0.2554 0.3" size="0.06"/>
        <geom class="outline" type="capsule" fromto="0.1371 -0.2554 0.09 0.1371 -0.2554 0.24" size="0.11"/>
        <geom class="dark" fromto="-0.2899 -0.035 0.0865 -0.2899 0.035 0.0865" size="0.0865"/>
        <geom class="shell" fromto="-0.2899 0 0.175 -0.2899 0 0.3" size="0.06"/>
        <geom class="outline" type="capsule" fromto="-0.2899 0 0.09 -0.2899 0 0.24" size="0.11"/>
        <geom class="shell" type="box" pos="0 0 0.24" size="0.2 0.2 0.12"/>
        <geom class="dark" type="box" pos="0.137 0 0.315" size="0.07 0.29 0.025"/>
        <geom class="dark" type="box" pos="-0.25 0 0.315" size="0.1 0.07 0.025"/>
        <geom class="metal" type="box" pos="-0.164 0 0.95" size="0.086 0.0625 0.61"/>
        <geom name="base" class="collider" type="box" pos="0.0135 0 0.19" size="0.2135 0.29 0.17"/>
        <geom name="tail" class="collider" type="box" pos="-0.29 0 0.18" size="0.09 0.07 0.16"/>
        <geom name="column" class="collider" type="box" pos="-0.164 0 0.96" size="0.086 0.0625 0.6"/>
        <geom class="outline" pos="0.1 0.1 0.14" size="0.15"/>
        <geom class="outline" pos="0.1 0.1 0.27" size="0.15"/>
        <geom class="outline" pos="0.1 -0.1 0.14" size="0.15"/>
        <geom class="outline" pos="0.1 -0.1 0.27" size="0.15"/>
        <geom class="outline" pos="-0.1 0.1 0.14" size="0.15"/>
        <geom class="outline" pos="-0.1 0.1 0.27" size="0.15"/>
        <geom class="outline" pos="-0.1 -0.1 0.14" size="0.15"/>
        <geom class="outline" pos="-0.1 -0.1 0.27" size="0.15"/>
        <geom class="outline" type="capsule" fromto="-0.164 0 0.45 -0.164 0 1.5" size="0.125"/>
        <body name="lift" pos="0.0055 0 1.4316">
          <inertial mass="8.7218" pos="-0.04607 -0.00002 -0.02702" diaginertia="0.106112 0.083652 0.057614" quat="0.2953 0.2955 -0.6425 0.6424"/>
          <joint name="lift" class="lift" axis="0 0 1" range="-0.5 0"/>
          <geom class="shell" type="box" pos="0 0 0.02" size="0.088 0.125 0.085"/>
          <geom class="shell" fromto="0 -0.157 0 0 0.157 0" size="0.06"/>
          <geom class="shell" type="box" pos="-0.015 0 -0.175" size="0.072 0.085 0.115"/>
          <geom class="dark" type="box" pos="0.089 0 0.02" size="0.002 0.06 0.035"/>
          <geom name="chest" class="collider" type="box" pos="0 0 -0.085" size="0.088 0.11 0.2"/>
          <geom class="outline" pos="0 0.06 0.015" size="0.135"/>
          <geom class="outline" pos="0 -0.06 0.015" size="0.135"/>
          <geom class="outline" pos="-0.005 0 -0.19" size="0.15"/>
          <body name="head_1" pos="0.049488 0 0.102123">
            <inertial mass="0.1053" pos="0.01902 -0.00004 0.041" diaginertia="0.000069 0.00006 0.000031" quat="0.9705 0.0133 0.2321 0.064"/>
            <joint name="head_1" class="head" axis="0 1 0" range="-0.2317 0.6951"/>
            <geom class="dark" fromto="0 -0.026 0 0 0.026 0" size="0.015"/>
            <geom class="dark" type="box" pos="0.025 0 0.035" size="0.02 0.02 0.03"/>
            <body name="head_2" pos="0.036569 0 0.05638">
              <inertial mass="3.5975" pos="-0.0049 0.00003 -0.01776" diaginertia="0.011912 0.008231 0.006687" quat="0.5233 0.531 -0.4669 0.4756"/>
              <joint name="head_2" class="head" axis="0 0 1" range="-0.35 0.35"/>
              <geom class="shell" type="box" pos="-0.025 0 -0.015" size="0.08 0.089 0.037"/>
              <geom class="dark" type="box" pos="0.057 0 -0.015" size="0.004 0.07 0.018"/>
              <geom name="head" class="collider" type="box" pos="-0.022 0 -0.02" size="0.082 0.088 0.04"/>
              <geom class="outline" pos="-0.02 0.04 -0.022" size="0.095"/>
              <geom class="outline" pos="-0.02 -0.04 -0.022" size="0.095"/>
              <camera name="front" pos="0.08 0 -0.015" xyaxes="0 -1 0 0 0 1" fovy="74"/>
            </body>
          </body>
          <body name="left_arm_1" pos="0 0.1045 0">
            <inertial mass="1.934" pos="0.01625 0.1151 0.00012" diaginertia="0.003055 0.002751 0.002216" quat="-0.2296 0.6777 0.2126 0.6654"/>
            <joint name="left_arm_1" class="shoulder" axis="0 1 0" range="-3.14 3.14"/>
            <geom class="dark" fromto="0 0.05 0 0 0.09 0" size="0.043"/>
            <geom class="dark" fromto="-0.064 0.123 0 0.06 0.123 0" size="0.043"/>
            <geom name="left_shoulder" class="collider" type="sphere" pos="0 0.115 0" size="0.062"/>
            <geom class="outline" pos="0 0.113 0" size="0.085"/>
            <body name="left_arm_2" pos="0 0.123 0">
              <inertial mass="2.1241" pos="0.0091 -0.00011 -0.14403" diaginertia="0.010854 0.010688 0.002417" quat="0.693 0.1085 0.1063 0.7048"/>
              <joint name="left_arm_2" class="shoulder" axis="1 0 0" range="0 3.14"/>
              <geom class="shell" fromto="0.06 0 0 0.078 0 0" size="0.043"/>
              <geom class="shell" type="box" pos="0.062 0 -0.055" size="0.012 0.035 0.055" euler="0 0.15 0"/>
              <geom class="dark" fromto="0 0 -0.085 0 0 -0.217" size="0.046"/>
              <geom name="left_upper_arm" class="collider" type="capsule" fromto="0.01 0 -0.06 0 0 -0.19" size="0.047"/>
              <geom class="outline" pos="0.03 0 -0.025" size="0.075"/>
              <geom class="outline" pos="0.01 0 -0.11" size="0.068"/>
              <geom class="outline" pos="0 0 -0.185" size="0.06"/>
              <body name="left_arm_3" pos="0 0 -0.165">
                <inertial mass="1.4077" pos="0.00003 0.01795 -0.10876" diaginertia="0.001934 0.001732 0.00129" quat="0.8943 0.4474 -0.0006 0.0028"/>
                <joint name="left_arm_3" class="arm" axis="0 0 1" range="-3.14 3.14"/>
                <geom class="shell" fromto="0 0 -0.052 0.03 0 -0.115" size="0.037"/>
                <geom class="dark" fromto="0.041 -0.055 -0.135 0.041 0.06 -0.135" size="0.038"/>
                <geom name="left_elbow" class="collider" type="sphere" pos="0.032 0 -0.122" size="0.055"/>
                <geom class="outline" pos="0.033 0.008 -0.128" size="0.078"/>
                <body name="left_arm_4" pos="0.041004 0 -0.135">
                  <inertial mass="1.5131" pos="-0.00004 0.00979 -0.13789" diaginertia="0.006363 0.00628 0.001334" quat="0.9844 -0.1758 -0.0013 -0.0065"/>
                  <joint name="left_arm_4" class="arm" axis="0 1 0" range="-2.9361 1.0786"/>
                  <geom class="shell" fromto="0 0.06 0 0 0.074 0" size="0.038"/>
                  <geom class="shell" type="box" pos="-0.02 0.052 -0.045" size="0.03 0.012 0.05" euler="0 0.42 0"/>
                  <geom class="dark" fromto="-0.041 0 -0.07 -0.041 0 -0.199" size="0.042"/>
                  <geom name="left_forearm" class="collider" type="capsule" fromto="-0.035 0 -0.06 -0.041 0 -0.18" size="0.043"/>
                  <geom class="outline" pos="-0.035 0.012 -0.08" size="0.065"/>
                  <geom class="outline" pos="-0.041 0 -0.16" size="0.058"/>
                  <body name="left_arm_5" pos="-0.041004 0 -0.1489">
                    <inertial mass="1.3442" pos="-0.00005 0.0188 -0.09836" diaginertia="0.001699 0.001569 0.001168" quat="0.8387 0.5446 0.0014 -0.0071"/>
                    <joint name="left_arm_5" class="arm" axis="0 0 1" range="-3.14 3.14"/>
                    <geom class="shell" fromto="0 0 -0.047 0 0 -0.085" size="0.037"/>
                    <geom class="dark" fromto="0 -0.055 -0.1041 0 0.06 -0.1041" size="0.038"/>
                    <geom name="left_cuff" class="collider" type="sphere" pos="0 0 -0.1" size="0.05"/>
                    <geom class="outline" pos="0 0.008 -0.1" size="0.072"/>
                    <body name="left_arm_6" pos="0 0 -0.1041">
                      <inertial mass="0.6362" pos="0.00038 0.01943 -0.06395" diaginertia="0.001556 0.001389 0.000497" quat="0.6589 -0.2544 0.2496 0.6624"/>
                      <joint name="left_arm_6" class="arm" axis="0 1 0" range="-1.57 1.57"/>
                      <geom class="shell" fromto="0 0.06 0 0 0.074 0" size="0.038"/>
                      <geom class="shell" type="box" pos="0 0.047 -0.045" size="0.025 0.007 0.042" euler="-0.5 0 0"/>
                      <geom class="dark" fromto="-0.038 0 -0.0885 0.05 0 -0.0885" size="0.022"/>
                      <geom name="left_wrist" class="collider" type="sphere" pos="0.005 0 -0.08" size="0.036"/>
                      <geom class="outline" pos="0.005 0.005 -0.078" size="0.056"/>
                      <body name="left_arm_7" pos="0 0 -0.0885">
                        <inertial mass="0.3844" pos="-0.00237 0.00249 -0.098" diaginertia="0.00141 0.001256 0.000288" quat="0.7079 -0.0177 -0.0477 0.7045"/>
                        <joint name="left_arm_7" class="wrist" axis="1 0 0" range="-1.8201 1.5804"/>
                        <body name="left_hand" quat="0 0 1 0">
                          <geom class="shell" type="box" pos="0 0 0.05" size="0.044 0.022 0.028"/>
                          <geom class="dark" type="box" pos="0 0 0.1075" size="0.027 0.04 0.0295"/>
                          <geom class="metal" type="box" pos="0 0 0.136" size="0.011 0.064 0.006"/>
                          <geom class="shell" type="box" pos="-0.075 0 0.04" size="0.035 0.012 0.003"/>
                          <geom class="metal" type="box" pos="-0.108 0 0.06" size="0.021 0.021 0.0115" euler="0 0.1 0"/>
                          <geom name="left_palm" class="collider" type="box" pos="0 0 0.1" size="0.027 0.04 0.04"/>
                          <geom class="outline" pos="0 0 0.045" size="0.055"/>
                          <geom class="outline" pos="0 0 0.108" size="0.05"/>
                          <geom class="outline" pos="-0.1 0 0.056" size="0.042"/>
                          <geom class="outline" pos="0 0.055 0.145" size="0.026"/>
                          <geom class="outline" pos="0 0.06 0.178" size="0.019"/>
                          <geom class="outline" pos="0 0.0585 0.205" size="0.017"/>
                          <geom class="outline" pos="0 -0.055 0.145" size="0.026"/>
                          <geom class="outline" pos="0 -0.06 0.178" size="0.019"/>
                          <geom class="outline" pos="0 -0.0585 0.205" size="0.017"/>
                          <site name="left_tool" pos="0 0 0.199"/>
                          <camera name="wrist_left" pos="-0.1 0 0.096" xyaxes="0 -1 0 -0.866025 0 0.5" fovy="58"/>
                          <body name="left_finger_a" pos="0 0.0535 0.191">
                            <inertial mass="0.09" pos="0 -0.0063 -0.0523" diaginertia="0.00003 0.00003 0.00001"/>
                            <joint name="left_finger_a" class="finger"/>
                            <geom class="dark" type="box" pos="0 0.005 0.005" size="0.013 0.005 0.022"/>
                            <geom class="metal" type="box" pos="0 0.009 -0.033" size="0.011 0.005 0.02"/>
                            <geom name="left_finger_a" class="collider" type="box" pos="0 0.005 0" size="0.013 0.005 0.027"/>
                          </body>
                          <body name="left_finger_b" pos="0 -0.0535 0.191" quat="0 0 0 1">
                            <inertial mass="0.09" pos="0 -0.0063 -0.0523" diaginertia="0.00003 0.00003 0.00001"/>
                            <joint name="left_finger_b" class="finger"/>
                            <geom class="dark" type="box" pos="0 0.005 0.005" size="0.013 0.005 0.022"/>
                            <geom class="metal" type="box" pos="0 0.009 -0.033" size="0.011 0.005 0.02"/>
                            <geom name="left_finger_b" class="collider" type="box" pos="0 0.005 0" size="0.013 0.005 0.027"/>
                          </body>
                        </body>
                      </body>
                    </body>
                  </body>
                </body>
              </body>
            </body>
          </body>
          <body name="right_arm_1" pos="0 -0.1045 0">
            <inertial mass="1.934" pos="0.01625 -0.11508 -0.00012" diaginertia="0.003056 0.002753 0.002215" quat="0.212 0.6656 -0.2291 0.6779"/>
            <joint name="right_arm_1" class="shoulder" axis="0 1 0" range="-3.14 3.14"/>
            <geom class="dark" fromto="0 -0.05 0 0 -0.09 0" size="0.043"/>
            <geom class="dark" fromto="-0.064 -0.123 0 0.06 -0.123 0" size="0.043"/>
            <geom name="right_shoulder" class="collider" type="sphere" pos="0 -0.115 0" size="0.062"/>
            <geom class="outline" pos="0 -0.113 0" size="0.085"/>
            <body name="right_arm_2" pos="0 -0.123 0">
              <inertial mass="2.1241" pos="0.00904 0.00011 -0.14403" diaginertia="0.010856 0.010686 0.002421" quat="0.7071 0.1058 0.1087 0.6906"/>
              <joint name="right_arm_2" class="shoulder" axis="1 0 0" range="-3.14 0"/>
              <geom class="shell" fromto="0.06 0 0 0.078 0 0" size="0.043"/>
              <geom class="shell" type="box" pos="0.062 0 -0.055" size="0.012 0.035 0.055" euler="0 0.15 0"/>
              <geom class="dark" fromto="0 0 -0.085 0 0 -0.217" size="0.046"/>
              <geom name="right_upper_arm" class="collider" type="capsule" fromto="0.01 0 -0.06 0 0 -0.19" size="0.047"/>
              <geom class="outline" pos="0.03 0 -0.025" size="0.075"/>
              <geom class="outline" pos="0.01 0 -0.11" size="0.068"/>
              <geom class="outline" pos="0 0 -0.185" size="0.06"/>
              <body name="right_arm_3" pos="0 0 -0.165">
                <inertial mass="1.4077" pos="-0.00003 -0.01795 -0.10877" diaginertia="0.001933 0.001731 0.00129" quat="0.4478 0.8941 0.004 -0.0007"/>
                <joint name="right_arm_3" class="arm" axis="0 0 1" range="-3.14 3.14"/>
                <geom class="shell" fromto="0 0 -0.052 0.03 0 -0.115" size="0.037"/>
                <geom class="dark" fromto="0.041 0.055 -0.135 0.041 -0.06 -0.135" size="0.038"/>
                <geom name="right_elbow" class="collider" type="sphere" pos="0.032 0 -0.122" size="0.055"/>
                <geom class="outline" pos="0.033 -0.008 -0.128" size="0.078"/>
                <body name="right_arm_4" pos="0.041004 0 -0.135">
                  <inertial mass="1.5131" pos="0.00004 -0.00979 -0.13789" diaginertia="0.006363 0.00628 0.001334" quat="0.9844 0.1758 0.0013 -0.0065"/>
                  <joint name="right_arm_4" class="arm" axis="0 1 0" range="-2.9361 1.0786"/>
                  <geom class="shell" fromto="0 -0.06 0 0 -0.074 0" size="0.038"/>
                  <geom class="shell" type="box" pos="-0.02 -0.052 -0.045" size="0.03 0.012 0.05" euler="0 0.42 0"/>
                  <geom class="dark" fromto="-0.041 0 -0.07 -0.041 0 -0.199" size="0.042"/>
                  <geom name="right_forearm" class="collider" type="capsule" fromto="-0.035 0 -0.06 -0.041 0 -0.18" size="0.043"/>
                  <geom class="outline" pos="-0.035 -0.012 -0.08" size="0.065"/>
                  <geom class="outline" pos="-0.041 0 -0.16" size="0.058"/>
                  <body name="right_arm_5" pos="-0.041004 0 -0.1489">
                    <inertial mass="1.3442" pos="-0.00003 -0.0188 -0.09839" diaginertia="0.001698 0.00157 0.001169" quat="0.546 0.8378 0.0032 -0.0008"/>
                    <joint name="right_arm_5" class="arm" axis="0 0 1" range="-3.14 3.14"/>
                    <geom class="shell" fromto="0 0 -0.047 0 0 -0.085" size="0.037"/>
                    <geom class="dark" fromto="0 0.055 -0.1041 0 -0.06 -0.1041" size="0.038"/>
                    <geom name="right_cuff" class="collider" type="sphere" pos="0 0 -0.1" size="0.05"/>
                    <geom class="outline" pos="0 -0.008 -0.1" size="0.072"/>
                    <body name="right_arm_6" pos="0 0 -0.1041">
                      <inertial mass="0.6362" pos="0.00034 -0.01943 -0.06395" diaginertia="0.001556 0.001389 0.000497" quat="0.6625 0.2498 -0.2542 0.6588"/>
                      <joint name="right_arm_6" class="arm" axis="0 1 0" range="-1.57 1.57"/>
                      <geom class="shell" fromto="0 -0.06 0 0 -0.074 0" size="0.038"/>
                      <geom class="shell" type="box" pos="0 -0.047 -0.045" size="0.025 0.007 0.042" euler="0.5 0 0"/>
                      <geom class="dark" fromto="-0.038 0 -0.0885 0.05 0 -0.0885" size="0.022"/>
                      <geom name="right_wrist" class="collider" type="sphere" pos="0.005 0 -0.08" size="0.036"/>
                      <geom class="outline" pos="0.005 -0.005 -0.078" size="0.056"/>
                      <body name="right_arm_7" pos="0 0 -0.0885">
                        <inertial mass="0.3844" pos="-0.00242 -0.00202 -0.09114" diaginertia="0.001255 0.0011 0.000311" quat="0.7039 -0.0528 -0.0237 0.7079"/>
                        <joint name="right_arm_7" class="wrist" axis="1 0 0" range="-1.5804 1.8201"/>
                        <body name="right_hand" quat="0 0 1 0">
                          <geom class="shell" type="box" pos="0 0 0.05" size="0.044 0.022 0.028"/>
                          <geom class="dark" type="box" pos="0 0 0.1075" size="0.027 0.04 0.0295"/>
                          <geom class="metal" type="box" pos="0 0 0.136" size="0.011 0.064 0.006"/>
                          <geom class="shell" type="box" pos="-0.075 0 0.04" size="0.035 0.012 0.003"/>
                          <geom class="metal" type="box" pos="-0.108 0 0.06" size="0.021 0.021 0.0115" euler="0 0.1 0"/>
                          <geom name="right_palm" class="collider" type="box" pos="0 0 0.1" size="0.027 0.04 0.04"/>
                          <geom class="outline" pos="0 0 0.045" size="0.055"/>
                          <geom class="outline" pos="0 0 0.108" size="0.05"/>
                          <geom class="outline" pos="-0.1 0 0.056" size="0.042"/>
                          <geom class="outline" pos="0 0.055 0.145" size="0.026"/>
                          <geom class="outline" pos="0 0.06 0.178" size="0.019"/>
                          <geom class="outline" pos="0 0.0585 0.205" size="0.017"/>
                          <geom class="outline" pos="0 -0.055 0.145" size="0.026"/>
                          <geom class="outline" pos="0 -0.06 0.178" size="0.019"/>
                          <geom class="outline" pos="0 -0.0585 0.205" size="0.017"/>
                          <site name="right_tool" pos="0 0 0.199"/>
                          <camera name="wrist_right" pos="-0.1 0 0.096" xyaxes="0 -1 0 -0.866025 0 0.5" fovy="58"/>
                          <body name="right_finger_a" pos="0 0.0535 0.191">
                            <inertial mass="0.09" pos="0 -0.0063 -0.0523" diaginertia="0.00003 0.00003 0.00001"/>
                            <joint name="right_finger_a" class="finger"/>
                            <geom class="dark" type="box" pos="0 0.005 0.005" size="0.013 0.005 0.022"/>
                            <geom class="metal" type="box" pos="0 0.009 -0.033" size="0.011 0.005 0.02"/>
                            <geom name="right_finger_a" class="collider" type="box" pos="0 0.005 0" size="0.013 0.005 0.027"/>
                          </body>
                          <body name="right_finger_b" pos="0 -0.0535 0.191" quat="0 0 0 1">
                            <inertial mass="0.09" pos="0 -0.0063 -0.0523" diaginertia="0.00003 0.00003 0.00001"/>
                            <joint name="right_finger_b" class="finger"/>
                            <geom class="dark" type="box" pos="0 0.005 0.005" size="0.013 0.005 0.022"/>
                            <geom class="metal" type="box" pos="0 0.009 -0.033" size="0.011 0.005 0.02"/>
                            <geom name="right_finger_b" class="collider" type="box" pos="0 0.005 0" size="0.013 0.005 0.027"/>
                          </body>
                        </body>
                      </body>
                    </body>
                  </body>
                </body>
              </body>
            </body>
          </body>
        </body>
      </body>
    </body>
  </worldbody>

  <equality>
    <joint joint1="left_finger_a" joint2="left_finger_b" solref="0.01 1"/>
    <joint joint1="right_finger_a" joint2="right_finger_b" solref="0.01 1"/>
  </equality>

  <actuator>
    <position class="drive" joint="base_x"/>
    <position class="drive" joint="base_y"/>
    <position class="turn" joint="base_yaw"/>
    <position class="lift" joint="lift"/>
    <position class="head" joint="head_1"/>
    <position class="head" joint="head_2"/>
    <position class="shoulder" joint="left_arm_1"/>
    <position class="shoulder" joint="left_arm_2"/>
    <position class="arm" joint="left_arm_3"/>
    <position class="arm" joint="left_arm_4"/>
    <position class="arm" joint="left_arm_5"/>
    <position class="arm" joint="left_arm_6"/>
    <position class="wrist" joint="left_arm_7"/>
    <position class="finger" joint="left_finger_a"/>
    <position class="finger" joint="left_finger_b"/>
    <position class="shoulder" joint="right_arm_1"/>
    <position class="shoulder" joint="right_arm_2"/>
    <position class="arm" joint="right_arm_3"/>
    <position class="arm" joint="right_arm_4"/>
    <position class="arm" joint="right_arm_5"/>
    <position class="arm" joint="right_arm_6"/>
    <position class="wrist" joint="right_arm_7"/>
    <position class="finger" joint="right_finger_a"/>
    <position class="finger" joint="right_finger_b"/>
  </actuator>
</mujoco>
